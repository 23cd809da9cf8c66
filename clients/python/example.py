"""Answers with the playbook support. Set PAWL_URL and PAWL_KEY first."""

from pawl import Pawl


def ask_your_model(system: str, question: str) -> str:
    return f"Told {system!r}, I would answer {question!r}."


pawl = Pawl()
playbook = pawl.playbook("support", fallback="You answer questions for {{shop}}.")
question, values = "Can I return it?", {"shop": "Acme"}
answer = ask_your_model(playbook.render(values), question)
run = pawl.report(playbook, input=question, output=answer, vars=values, person="u-1042")
pawl.rate(run, "up")
print(answer)
