"""Tasks for the launcher's tests."""

from benchside import JobStep


def shout(task):
    task.report("Shouting", [JobStep(name="Shout", state="running")])
    task.files.put(f"{task.outputs}/loud.txt", task.payload["text"].upper().encode())
    return {"folder": task.outputs}


def die(task):
    task.report("Fitting", [JobStep(name="Fit", state="running")])
    raise SystemExit(137)
