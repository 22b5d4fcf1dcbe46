"""Who may call the service."""

import pytest
from commands import run
from service import serving

TOKEN = "s3cret"


def test_another_address_needs_a_token(model):
    done = run("serve", model, "--host", "0.0.0.0", status=2, env={"CHAINTAG_TOKEN": ""})
    assert "CHAINTAG_TOKEN" in done.stderr
    assert "--no-token" in done.stderr


def test_it_is_on_loopback_by_default(service):
    assert "Serving on http://127.0.0.1:" in service.log


def test_a_token_guards_every_route_but_health(model):
    with serving(model, token=TOKEN) as service:
        schema = service.get("/openapi.json").json()
        assert schema["security"]
        del service.headers["authorization"]
        routes = [(method, path) for path, item in schema["paths"].items() for method in item]
        routes += [("get", "/"), ("get", "/openapi.json")]
        are_open = {
            path for method, path in routes if service.request(method, path).status_code != 401
        }
        assert are_open == {"/health", "/label-studio/health"}
        assert "http://chaintag:TOKEN@" in service.log

        for wrong in ("Bearer s3cre", "Bearer", "Basic !", f"Token {TOKEN}", b"Bearer \xff"):
            assert service.get("/model", headers={"authorization": wrong}).status_code == 401
        assert service.get("/model", auth=(TOKEN, "")).status_code == 401
        assert service.get("/model", auth=("anyone", TOKEN)).status_code == 200
        proxied = {"authorization": f"Bearer {TOKEN}", "host": "ner.example.org"}
        assert service.get("/model", headers=proxied).status_code == 200
        assert TOKEN not in service.log


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"sec-fetch-site": "same-origin"}, 200),
        ({"host": "rebound.example:8000"}, 403),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
    ],
)
def test_other_sites_are_kept_out(service, headers, status):
    reply = service.post("/tag", json={"text": "Ada"}, headers=headers)
    assert reply.status_code == status
    assert "access-control-allow-origin" not in reply.headers


def test_a_link_to_the_page_may_be_followed(service):
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert service.get("/", headers=link).status_code == 200
    assert service.get("/", headers=link | {"sec-fetch-dest": "iframe"}).status_code == 403
