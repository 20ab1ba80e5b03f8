import pytest

from goaltui.guard.wording import ledger
from goaltui.masking import MASK, learn_secrets, mask

SECRET = "Zx81mQp4Lr7TtY2w"


@pytest.mark.parametrize(
    "text",
    [
        *("DB_PASSWORD={} pytest", "export OPENAI_API_KEY='{}'", '{{"client_secret": "{}"}}', "token: {}"),
        *("psql postgres://app:{}@db/shop", "curl -H 'Authorization: Bearer {}' x", "curl -u me:{} x"),
        *("deploy --password {}", "mysql -uroot -p{} shop", "Server=db;Pwd={};", "<password>{}</password>"),
        *("sk-proj-{0}{0}", "ghp_{0}{0}", "eyJ{0}.{0}.{0}", "https://x.test/a?access_token={}&b=1"),
        *("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "İİ password={}"),
        *('apiKey: "{}",', "//registry.test/:_authToken={}", "x-api-key: {}", "PGPASSWORD={} psql"),
        *(
            "The password is {}.",
            "aws configure set aws_secret_access_key {}",
            'os.environ["API_TOKEN"] = "{}"',
        ),
    ],
)
def test_a_secret_is_masked(text):
    masked = mask(text.format(SECRET))
    assert SECRET not in masked
    assert MASK in masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        *("def login(user, password: str):", "token = lexer.next()", "password = request.form['password']"),
        *(
            "max_tokens=4096",
            "sorted(rows, key=name)",
            "PASSWORD=$DB_PASSWORD",
            "https://example.com:8080/a@b",
        ),
        *(
            "test_password_reset PASSED",
            "commit 4f9a2c1d0b7e4f9a2c1d0b7e4f9a2c1d0b7e4f9a",
            "if token == other:",
        ),
        *(
            "pip install task-runner-for-python3-projects",
            "--- PASS: TestToken (0.00s)",
            "The password is hashed.",
        ),
    ],
)
def test_code_and_prose_stay_readable(text):
    assert mask(text) == text


@pytest.mark.parametrize("length", [5000, 100_000])
def test_a_cut_leaves_no_part_of_a_secret(length):
    for shift in range(0, 40, 4):
        line = f"password={SECRET}\n"
        kept = ledger.bounded("." * shift + "\n" + line * (length // len(line)) + "." * shift)
        assert SECRET[:4] not in kept
        assert SECRET[-4:] not in kept
        assert len(kept) < 4100


def test_a_digest_ignores_times_but_not_counts():
    def digest(output):
        return ledger.digest("shell", "pytest", output)

    assert digest("12:00:01 3 passed in 0.21s") == digest("12:07:45 3 passed in 11.5s")
    assert digest("3 passed in 0.21s") != digest("4 passed in 0.21s")


def test_a_secret_from_the_environment_is_hidden_without_its_name(monkeypatch):
    monkeypatch.setattr("goaltui.masking._learned", set())
    harmless = {
        "BUILD_ID": "20300501-0123456789",
        "DB_PASSWORD": "postgres",
        "SSH_KEY_PATH": "/home/me/.ssh/id_ed25519",
    }
    learn_secrets({"ACME_API_KEY": SECRET, **harmless})
    rest = " ".join(harmless.values())
    assert mask(f"{SECRET} {rest}") == f"{MASK} {rest}"
