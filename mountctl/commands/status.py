"""Live mounts and recent tasks."""

from typing import Any

import click

from mountctl.client.connection import statuses
from mountctl.client.locate import locate
from mountctl.commands import options
from mountctl.output.text import Span, Table, brief, counted, moment, print_json, say
from pincerfs.config.settings import Settings, load_settings
from pincerfs.host.xdg import state_folder
from twin.claude.api.usage import Usage, usage_today
from twin.store.log_reader import TaskCounts, recent_tasks
from twin.store.reading import reading_store

TASKS_BESIDE_MOUNTS = 5
TASKS_ALONE = 50
TASKS_READ = 200


@click.command()
@click.option("--tasks", "tasks_only", is_flag=True, help=f"List the last {TASKS_ALONE} tasks instead.")
@click.option("-w", "--workspace", type=options.PATH, metavar="DIR", help="Only this workspace.")
@options.mount_option
@options.json_option
def status(tasks_only: bool, workspace: str | None, mount_id: str | None, as_json: bool) -> None:
    """Show live mounts, and what each task asked.

    It covers every workspace. Each task has its counts of decisions, questions and refusals.

    \b
    Examples:
      mountctl status
      mountctl status --tasks -w .
    """
    place = locate(workspace, mount_id)
    narrowed = bool(workspace or mount_id)
    mounts = statuses(place.mounts() if narrowed else place.live)
    with reading_store(state_folder()) as sql:
        recent = recent_tasks(sql, place.workspace if narrowed else "/", TASKS_READ)
    # A mount that waits for its next agent is in a task too, with nothing to tell.
    eventful = [task for task in recent if task.text or task.decisions]
    tasks = eventful[: TASKS_ALONE if tasks_only else TASKS_BESIDE_MOUNTS]
    if tasks_only:
        print_json(task._asdict() for task in tasks) if as_json else _print_tasks(tasks)
        return
    settings, usage = load_settings(), usage_today(state_folder())
    if as_json:
        model = {"model": settings.model, "calls": usage.calls, "tokens": usage.tokens}
        print_json(mount | model for mount in mounts)
        return
    for mount in mounts:
        _print_mount(mount)
    if not mounts:
        say("No mount is live; `mountctl run -- CMD` starts one.")
    if tasks:
        say()
        _print_tasks(tasks)
    if settings.model == "claude" or usage.calls:
        say()
        _print_usage(usage, settings)


def _print_mount(mount: dict[str, Any]) -> None:
    where = "private to one run" if mount["private"] else f"at {mount['mountpoint']}"
    attached = ", agent attached" if mount["attached"] and not mount["private"] else ""
    say(Span(mount["id"], "name"), "  ", Span(mount["workspace"], "strong"), f"  {where}{attached}")
    indent = " " * (len(mount["id"]) + 2)
    say(indent, f"task {mount['task_id']}: {brief(mount['task'], 100) or '(no text)'}")
    if understood := mount.get("understood"):
        say(indent, understood)
    counts = f"{counted(mount['questions'], 'question')}, {counted(mount['refusals'], 'refusal')}"
    say(indent, counts, Span(f"  (--ask {mount['ask']}, process {mount['pid']})", "faint"))
    if mount["pending"]:
        say(indent, Span(f"{mount['pending']} waiting now: mountctl watch --mount {mount['id']}", "doubt"))


def _print_tasks(tasks: list[TaskCounts]) -> None:
    Table("task", "started", "decisions", "questions", "refusals", "workspace", "text").print(
        [
            Span(str(task.id), "name"),
            Span(moment(int(task.time)), "faint"),
            f"{task.decisions:,}",
            Span(f"{task.questions:,}", "doubt" if task.questions else ""),
            Span(f"{task.refusals:,}", "bad" if task.refusals else ""),
            task.workspace,
            brief(task.text),
        ]
        for task in reversed(tasks)
    )


def _print_usage(usage: Usage, settings: Settings) -> None:
    tokens = f"{usage.tokens:,} of {settings.claude_daily_tokens:,.0f} tokens"
    say(f"Claude today: {counted(usage.calls, 'call')}, {usage.failures:,} failed, {tokens}")
    if usage.last_failure:
        say(Span(f"The last call failed: {usage.last_failure}", "doubt"))
