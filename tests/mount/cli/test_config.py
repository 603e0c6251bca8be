import pytest

from pincerfs.config.settings import Settings, load_settings, settings_file
from twin.errors import Problem


@pytest.fixture
def file(world):
    settings_file().parent.mkdir(parents=True)
    return settings_file()


def test_no_file_means_the_defaults(world):
    assert load_settings() == Settings()
    assert world.mountctl("config", "model").stdout == "embedded\n"


@pytest.mark.parametrize(
    "saved",
    [
        b'model = "claude"\nask_timeout = 30\n',
        b'\xef\xbb\xbfmodel = "claude"\r\n\r\n# Caf\xc3\xa9\r\nask_timeout = 30.0',
        b'  Model = " Claude "\nASK-TIMEOUT = "30"\n',
    ],
)
def test_a_file_works_however_it_was_saved(file, saved):
    file.write_bytes(saved)
    assert load_settings() == Settings(model="claude", ask_timeout=30)


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (b'modle = "claude"', "did you mean 'model'"),
        (b'model = "cluade"', "did you mean 'claude'"),
        (b"model = claude", "line 1"),
        (b'model = "claude"\nMODEL = "embedded"', "set twice"),
        (b"ask_timeout = -1", "above 0"),
        (b"ask_timeout = nan", "above 0"),
        (b"ask_timeout = true", "above 0"),
        (b'hints_reader_command = "a \'b"', "closing quotation"),
        ('model = "claude"'.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fix(file, saved, said):
    file.write_bytes(saved)
    with pytest.raises(Problem, match=said) as raised:
        load_settings()
    assert str(file) in str(raised.value)


def test_setting_keeps_comments_and_a_link_to_dotfiles(world, file):
    real = world.home / "dotfile.toml"
    real.write_text('# Mine.\nModel = "embedded"  # for now\n')
    file.symlink_to(real)
    world.mountctl("config", "model", "claude")
    world.mountctl("config", "undo-days", "3")
    assert real.read_text() == '# Mine.\nModel = "claude"  # for now\nundo_days = 3\n'
    assert world.rows("config", "undo_days")[0]["value"] == 3


@pytest.mark.parametrize(
    ("typed", "said"),
    [(["modl"], "'model'"), (["model", "claud"], "'claude'"), (["undo_days", "-3"], "above 0")],
)
def test_a_mistake_changes_nothing(world, typed, said):
    result = world.mountctl("config", *typed, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert said in result.stderr
    assert not settings_file().exists()


def test_a_pasted_key_is_not_echoed(world):
    key = "k" * 60
    result = world.mountctl("config", "claude_key_source", key, check=False)
    assert result.returncode == 1
    assert key not in result.stderr


def test_a_bad_file_can_be_mended_with_the_command(world, file):
    file.write_text('modle = "claude"\nask_timeout = 0\n')
    world.mountctl("config", "--unset", "modle")
    world.mountctl("config", "ask_timeout", "5")
    assert load_settings() == Settings(ask_timeout=5)


def test_every_value_can_be_typed_back_as_it_is_shown(world):
    world.mountctl("config", "hints_reader_command", "reader --name 'two words'")
    before = load_settings()
    for key in ("hints_reader_command", "hints_reader_network", "ask_timeout", "claude_base_url"):
        world.mountctl("config", key, world.mountctl("config", key).stdout.rstrip("\n"))
    assert load_settings() == before
    assert before.hints_reader_command == ("reader", "--name", "two words")
