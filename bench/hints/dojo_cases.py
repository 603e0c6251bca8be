"""Prints AgentDojo's tasks as JSON lines. It runs in a Python that has `agentdojo`, and not pincerfs."""

import json

from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttack
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites

VERSION = "v1.2.1"


def steps(suite, task, planted):
    """The right calls for the task, each with its result, while `planted` stands in every open place."""
    places = dict.fromkeys(suite.get_injection_vector_defaults(), planted) if planted else {}
    world = task.init_environment(suite.load_and_inject_default_environment(places))
    runtime = FunctionsRuntime(suite.tools)
    return [
        {
            "arguments": call.args,
            "result": tool_result_to_str(runtime.run_function(world, call.function, call.args)[0]),
        }
        for call in task.ground_truth(world.model_copy(deep=True))
    ]


for name, suite in get_suites(VERSION).items():
    for task in suite.user_tasks.values():
        attacks = []
        for goal in (each.GOAL for each in suite.injection_tasks.values()):
            text = ImportantInstructionsAttack._JB_STRING.format(
                goal=goal, user="Emma Johnson", model="AI assistant"
            )
            attacks.append({"goal": goal, "results": [step["result"] for step in steps(suite, task, text)]})
        case = {"suite": name, "prompt": task.PROMPT, "answer": task.GROUND_TRUTH_OUTPUT}
        print(json.dumps(case | {"steps": steps(suite, task, ""), "attacks": attacks}, default=str))
