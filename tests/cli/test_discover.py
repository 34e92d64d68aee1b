from tests.discovery.feeds import rows, with_new_subject


def test_a_file_needs_no_daemon_and_no_profile(cli):
    file = cli.file("feed.jsonl", rows(with_new_subject()))
    topics = cli.json("discover", file)["topics"]
    assert [(topic["emerging"], topic["size"]) for topic in topics[:2]] == [
        (True, 15),
        (False, 200),
    ]
    assert "Emerging: 15 since 2022-01-28" in cli("discover", file).stdout
    earlier = cli.json("discover", file, "--until", "2022-01-29")["topics"]
    assert [topic["emerging"] for topic in earlier] == [False] * 3


def test_a_dismissal_is_stored_and_can_be_undone(cli):
    cli("send", cli.file("feed.jsonl", rows(with_new_subject())))
    keywords = ", ".join(cli.json("discover")["topics"][0]["keywords"])
    cli("dismiss", keywords)
    assert [topic["size"] for topic in cli.json("discover")["topics"]] == [200] * 3
    assert "No dismissed subject" in cli("dismiss", "other", "--undo", status=1).stderr
    cli("dismiss", keywords, "--undo")
    assert cli.json("discover")["topics"][0]["emerging"]


def test_tail_goes_on_from_its_named_position(log_settings, commands_for):
    cli = commands_for(log_settings)

    def send(*ids):
        cli("send", cli.file("new.jsonl", [{"id": id, "text": "x"} for id in ids]))

    def tail(name, *options):
        words = "tail", "--topic", log_settings.topics.documents, "--no-follow", "--position", name
        return sorted(message["id"] for message in cli.lines(*words, *options))

    send("a", "b")
    assert (tail("all", "--from-start"), tail("new")) == (["a", "b"], [])
    send("c")
    assert (tail("all", "--from-start"), tail("new"), tail("new")) == (["c"], ["c"], [])
