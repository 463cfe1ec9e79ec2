"""What each command shows, as plain data. The terminal, JSON and the replay only draw it."""
