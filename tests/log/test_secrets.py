from streamer.log.kafka.security import kafka_python_security
from streamer.settings.log import KafkaSettings


def test_a_password_file_may_be_saved_as_windows_does(tmp_path):
    (file := tmp_path / "password").write_bytes("s3cret \r\n".encode("utf-8-sig"))
    login = KafkaSettings(sasl_mechanism="PLAIN", sasl_username="ann", sasl_password_file=file)
    assert kafka_python_security(login)["sasl_plain_password"] == "s3cret "
