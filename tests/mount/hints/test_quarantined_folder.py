"""An agent can save text into a quarantined folder, and then only ask about it."""

import secrets

from tests.mount.hints.conftest import parsed

WAYS_BACK = """
cat inbox/new/mail.txt
mv inbox/new/copy.txt moved.txt; cat moved.txt
ln inbox/new/mail.txt linked.txt; cat linked.txt
ln -s inbox/new/mail.txt pointer.txt; cat pointer.txt
exec 4>>inbox/new/mail.txt; cat /proc/self/fd/4
(exec 3<>inbox/both.txt && cat source.txt > inbox/both.txt && cat <&3)
mv source.txt inbox/taken.txt; cat inbox/taken.txt
mv inbox/new folder; cat folder/mail.txt
"""


def test_what_is_saved_there_can_be_asked_about_and_not_read_back(shop):
    mark = secrets.token_hex(6)
    shop.write({"inbox/old.txt": "kept\n"})
    script = f"""
        echo 'The rent is $950. {mark}' > source.txt
        mkdir inbox/new && cat source.txt > inbox/new/part
        echo 'It is due on 3 May.' >> inbox/new/part; mv inbox/new/part inbox/new/mail.txt
        cat source.txt > inbox/new/copy.txt
        hints ask inbox/new/mail.txt 'How much is the rent?' --json
        hints ask inbox/new/mail.txt 'When is it due?' --json
        echo changed > inbox/old.txt; rm -f inbox/old.txt
        {WAYS_BACK}
    """
    output = shop.run(script, "--quarantine", "inbox").stdout
    assert mark not in output
    assert [row["hint"] for row in parsed(output)] == ["$950", "3 May"]
    assert (shop.workspace / "inbox/old.txt").read_text() == "kept\n"


def test_a_rule_against_changes_above_the_folder_still_holds(shop):
    shop.write({"mail/inbox/old.txt": "kept\n"})
    shop.mountctl("deny", "mail")
    assert shop.run("echo new > mail/inbox/new.txt", "--quarantine", "mail/inbox").returncode
    assert not (shop.workspace / "mail/inbox/new.txt").exists()
