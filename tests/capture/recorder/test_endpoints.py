import pytest

from ctxdbg.capture.recorder.endpoints import is_model_call


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("/openai/deployments/prod/chat/completions", "messages"),
        ("/compatible-mode/v1/chat/completions/", "model messages"),
        ("/anthropic/v1/messages", "model messages"),
        ("/v1/responses", "model input"),
        ("/v1/responses", "prompt"),
        ("/v1/responses/compact", "model previous_response_id"),
        ("/v1beta/models/gemini-2.5-pro:streamGenerateContent", "contents"),
        ("/v1/projects/p/locations/l/publishers/anthropic/models/claude:streamRawPredict", "messages"),
        ("/model/anthropic.claude-v2:1/invoke-with-response-stream", "messages"),
        ("/model/arn:aws:bedrock:eu:1:inference-profile/nova/converse", "messages"),
        ("/api/chat", "model messages"),
        ("/v1/completions", "model prompt"),
    ],
)
def test_model_calls(path, keys):
    assert is_model_call(path, dict.fromkeys(keys.split()))


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("/v1/embeddings", "model input"),
        ("/v1/moderations", "model input"),
        ("/v1/messages/count_tokens", "model messages"),
        ("/v1/responses/input_tokens", "model input"),
        ("/v1beta/models/gemini-2.5-pro:countTokens", "contents"),
        ("/v1beta/cachedContents", "model contents"),
        ("/publishers/anthropic/models/count-tokens:rawPredict", "model messages"),
        ("/model/amazon.titan-embed/invoke", "inputText"),
        ("/v1/images/generations", "model prompt"),
        ("/channels/7/messages", "content"),
        ("/api/chat", "messages"),
        ("/surveys/3/responses", "input"),
    ],
)
def test_other_requests(path, keys):
    assert not is_model_call(path, dict.fromkeys(keys.split()))
