import pytest

from tests.support.scripted_model import ScriptedModel


@pytest.fixture(autouse=True)
def patient_hooks(home, monkeypatch):
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", "60")


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.setattr("reflect.llm.asking.FIRST_WAIT", 0)
    with ScriptedModel() as model:
        monkeypatch.setenv("REFLECT_JUDGE_BASE_URL", f"{model.url}/v1")
        yield model
