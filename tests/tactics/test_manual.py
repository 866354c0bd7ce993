from support.manual import blocks


def test_the_examples_show_what_the_page_says():
    names = {}
    for _, text, _ in blocks("docs/tactics.md"):
        exec(text, names)
    assert names["route"].exposed
    assert names["best"].terms["line_of_fire"] == 1
    assert names["best"].terms["flank"] > 0.5
    assert names["peek"].terms["offence"] > 0
