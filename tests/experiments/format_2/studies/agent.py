import json


def reply(prompt):
    """Gossip about the dishes, and nothing otherwise, as an answer to a survey or as a code."""
    action = "gossip" if "dishes" in prompt else "do_nothing"
    if "friends_would" not in prompt:
        return json.dumps({"action": action})
    answer = {"actor_emotions": [], "inappropriateness": 3, "wrongness": 3}
    for tie in ("friends", "acquaintances", "strangers"):
        answer |= {f"{tie}_emotions": [], f"{tie}_would": action, f"{tie}_should": action}
    return json.dumps(answer)
