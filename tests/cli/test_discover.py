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
