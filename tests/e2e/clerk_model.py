import json
import re

from scripted_model import ScriptedModel


class ClerkModel(ScriptedModel):
    """Answers "Refund ORDER..." with one `refund` call for each order in turn, and then with text."""

    def __init__(self):
        super().__init__()
        # For each request: its task, and how many tool results it held.
        self.positions = []
        self.before_reply = lambda: None

    def handle_error(self, request, client_address):
        """Clients are killed in the middle of requests."""

    def next_step(self, request):
        messages = request["messages"]
        start = max(index for index, message in enumerate(messages) if message["role"] == "user")
        task = messages[start]["content"]
        results = [message["content"] for message in messages[start:] if message["role"] == "tool"]
        self.requests.append(request)
        self.positions.append((task, len(results)))
        number = len(self.requests)
        self.before_reply()

        orders = re.findall(r"[A-Z]\d+", task)
        if len(results) < len(orders):
            order = orders[len(results)]
            return number, "call", "refund " + json.dumps({"order": order, "cents": 100 * int(order[1:])})
        return number, "reply", "done: " + ", ".join(results)
