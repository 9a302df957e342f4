import pytest


def test_an_agent_answers_in_text(run_program):
    lines = run_program("""
        agent Guide {
            prompt: "Answer in one short sentence."
            temperature: 0
            max_tokens: 48
        }
        flow main { print(Guide.run("What is the capital of France?")); }
    """)

    assert "Paris" in lines[0]


def test_a_protocol_turns_the_reply_into_typed_fields(run_program):
    lines = run_program("""
        protocol Parcel { city: str, kilograms: int }
        agent Clerk implements Parcel {
            prompt: "Extract the parcel's destination and weight."
            temperature: 0
            max_tokens: 48
        }
        flow main {
            parcel = Clerk.run("Please send this parcel of 4 kilograms to Lisbon.");
            print(parcel.city);
            print(parcel.kilograms + 1);
        }
    """)

    assert lines == ["Lisbon", "5"]


@pytest.mark.parametrize("stream", ["false", "true"])
@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_required_tool_runs_and_its_result_reaches_the_answer(run_program, api, stream):
    lines = run_program(f"""
        @tool("Find where an order is")
        fn locate(order: int): str {{
            print("\\nlocating", order);
            return "The order is in Rotterdam.";
        }}
        agent Tracker uses locate {{
            prompt: "You tell customers where their orders are."
            provider_api: "{api}"
            stream: {stream}
            tool_call_strategy: "required"
            max_tool_calls: 1
            max_tokens: 64
            temperature: 0
        }}
        flow main {{ print("\\nanswer:", Tracker.run("Where is order 1042?")); }}
    """)

    streamed, answer = "\n".join(lines).split("answer:")
    assert "locating 1042" in lines
    assert "Rotterdam" in answer
    assert ("Rotterdam" in streamed) == (stream == "true")
