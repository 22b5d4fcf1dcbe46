"""Label Studio's messages, with only the fields that the backend needs."""

WEBHOOK, PREDICT = "/label-studio/webhook", "/label-studio/predict"


def regions(text, names):
    """The result of an annotation that labels each name in a text."""
    values = [
        {"start": (at := text.index(name)), "end": at + len(name), "text": name, "labels": [label]}
        for name, label in names.items()
    ]
    return [{"from_name": "label", "to_name": "text", "type": "labels", "value": v} for v in values]


def annotated(number, text, names, action="ANNOTATION_CREATED", **fields):
    """The event for an annotation of the task with this number."""
    annotation = {"id": number, "result": regions(text, names)} | fields
    task = {"id": number, "data": {"text": text}}
    return {"action": action, "annotation": annotation, "task": task}


def names_in(prediction):
    return {r["value"]["text"]: r["value"]["labels"][0] for r in prediction["result"]}


def predicted(service, text):
    [prediction] = service.ask(PREDICT, tasks=[{"data": {"text": text}}])["results"]
    return prediction
