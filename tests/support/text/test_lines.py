from ctxdbg.support.text.lines import by_line


def test_only_the_lines_that_changed_are_scanned_again():
    scanned = []

    @by_line
    def capitals(line):
        scanned.append(line)
        return [word for word in line.split() if word.isupper()]

    assert list(capitals("at 9 AM\nbe KIND and BRIEF")) == [(0, "AM"), (8, "KIND"), (8, "BRIEF")]
    assert list(capitals("at 10 PM\nbe KIND and BRIEF")) == [(0, "PM"), (9, "KIND"), (9, "BRIEF")]
    assert scanned == ["at 9 AM", "be KIND and BRIEF", "at 10 PM"]
