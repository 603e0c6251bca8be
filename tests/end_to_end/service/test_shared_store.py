from pincerfs.host.xdg import state_folder
from tests.support.world import PATIENCE, write_files

MOUNTS = 8
FILES = 300
AGENT = """
    mountctl mount "$0" "$0.mnt" --task "Work on ${0##*/}" &&
    cd "$0.mnt" && cat *.txt && mountctl deny x
"""


def test_eight_mounts_share_a_new_store_and_lose_no_decision(world):
    names = [f"{number}.txt" for number in range(FILES)]
    workspaces = [world.root / f"workspace{number}" for number in range(MOUNTS)]
    for workspace in workspaces:
        write_files(workspace, dict.fromkeys(names, "text\n"))
        workspace.with_suffix(".mnt").mkdir()
    agents = [world.start("sh", "-c", AGENT, workspace) for workspace in workspaces]
    for agent in agents:
        _, complaints = agent.communicate(timeout=2 * PATIENCE)
        assert agent.returncode == 0, complaints
    assert len(world.rows("status")) == MOUNTS
    logged = {(row["workspace"], row["path"], row["task"]) for row in world.rows("log", "--all")}
    assert logged == {(str(each), name, f"Work on {each.name}") for each in workspaces for name in names}
    assert sum(row["source"] == "user" for row in world.rows("grants", "--all")) == MOUNTS
    assert not (state_folder() / "errors.log").exists()
