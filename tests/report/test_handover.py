from goaltui.guard.engine.actions import SetNextStep
from goaltui.guard.engine.events import Metered, ModelCalling, SessionJoined
from goaltui.guard.model.budget import Caps, Spend
from goaltui.report import build, markdown


def test_the_report_of_a_capped_goal_leads_with_what_is_left_and_names_the_models(builder):
    goal = builder.start(caps=Caps(tokens=500))
    calls = [ModelCalling(goal.session, model=model) for model in ("a/one", "b/two", "b/two")]
    goal = builder.apply(goal, SessionJoined(goal.session), *calls, SetNextStep("Port the lexer"))
    goal = builder.apply(goal, Metered(goal.session, Spend(tokens=600)))
    blocks = markdown(build(builder.store, goal, builder.now)).split("\n\n")
    assert blocks[2] == "**Left to do**, in the model's words: Port the lexer"
    assert "- Models: a/one (1 call), b/two (2 calls)" in blocks[3]
