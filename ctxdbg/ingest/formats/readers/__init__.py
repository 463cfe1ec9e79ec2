"""One module a format. Each defines `FORMAT`, which is all that it takes to be found."""
