def test_an_agent_answers_in_text(run_program):
    lines = run_program("""
        agent Guide {
            prompt: "Answer in one short sentence."
            temperature: 0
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
        }
        flow main {
            parcel = Clerk.run("Please send this parcel of 4 kilograms to Lisbon.");
            print(parcel.city);
            print(parcel.kilograms + 1);
        }
    """)

    assert lines == ["Lisbon", "5"]


def test_a_required_tool_runs_and_its_result_reaches_the_answer(run_program):
    lines = run_program("""
        @tool("Find where an order is")
        fn locate(order: int): str {
            print("locating #{order}");
            return "Order #{order} is in Rotterdam.";
        }
        agent Tracker uses locate {
            prompt: "You tell customers where their orders are."
            tool_call_strategy: "required"
            temperature: 0
        }
        flow main { print(Tracker.run("Where is order 1042?")); }
    """)

    assert lines[0] == "locating 1042"
    assert "Rotterdam" in "\n".join(lines[1:])
