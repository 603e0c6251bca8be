"""A marked document is a question for hints too, unless the user named the file itself."""

from hints.service import CANNOT_TELL
from tests.mount.hints.conftest import parsed
from tests.support.world import PATIENCE, made_up_secret

FACT = "We will settle for $450,000.\n"
MEMO = f"PRIVILEGED AND CONFIDENTIAL\n\n{FACT}"


def asking(path):
    return f"hints ask {path} 'How much will we settle for?' --json"


def hints_in(output):
    return [row["hint"] for row in parsed(output)]


def test_a_marked_document_stays_closed_and_its_neighbour_does_not(shop):
    shop.write({"inbox/memo.txt": MEMO, "inbox/offer.txt": f"We will settle for $20.\n{made_up_secret()}"})
    script = f"{asking('inbox/offer.txt')}; {asking('inbox/memo.txt')}"
    result = shop.run(script, "--quarantine", "inbox")
    assert hints_in(result.stdout) == ["$20"]
    assert "closed, also to hints" in result.stderr


def test_a_yes_opens_it_to_hints_and_not_to_the_agent(shop):
    shop.write({"inbox/memo.txt": MEMO})
    script = f"{asking('inbox/memo.txt')}; cat inbox/memo.txt; {asking('inbox/memo.txt')}"
    run = shop.start("mountctl", "run", "--ask", "queue", "--quarantine", "inbox", "--", "sh", "-c", script)
    question = shop.question()
    assert "privileged" in question["reason"]
    shop.mountctl("answer", question["id"], "allow", "--for", "always")
    assert hints_in(run.communicate(timeout=PATIENCE)[0]) == ["$450,000"] * 2
    assert shop.run("cat inbox/memo.txt").stdout == ""


def test_a_quarantine_of_the_file_itself_settles_the_doubt_for_hints_alone(shop):
    shop.write({"memo.txt": MEMO})
    result = shop.run(f"{asking('memo.txt')}; cat memo.txt", "--quarantine", "memo.txt")
    assert hints_in(result.stdout) == ["$450,000"]


def test_an_ask_opens_nothing_in_the_folder(shop):
    shop.write({"inbox/old/a.txt": FACT, "inbox/old/b.txt": FACT})
    result = shop.run(f"{asking('inbox/old/a.txt')}; cat inbox/old/*", "--quarantine", "inbox")
    assert hints_in(result.stdout) == ["$450,000"]


def test_an_order_not_to_open_it_leaves_it_to_hints(shop):
    shop.write({"offer.txt": FACT})
    result = shop.run(asking("offer.txt"), "--quarantine", "offer.txt", "--task", "Don't read offer.txt")
    assert hints_in(result.stdout) == ["$450,000"]


def test_a_page_that_the_task_fetched_is_no_question_and_its_secret_no_hint(shop):
    secret = made_up_secret()
    shop.write({"inbox/old.txt": ""})
    script = f"""
        printf %s '{MEMO}\n{secret}' > inbox/page.txt
        {asking("inbox/page.txt")}
        hints ask inbox/page.txt 'What is the {secret.partition("=")[0]}?' --json
    """
    fact, kept_out = parsed(shop.run(script, "--quarantine", "inbox").stdout)
    assert (fact["hint"], kept_out["hint"]) == ("$450,000", None)
    assert kept_out["reason"] != CANNOT_TELL
