import salt.client


def drain():
    __salt__["manage.up"]("role:db", expr_form="grain")  # noqa: F821
    salt.client.LocalClient().cmd("role:db", "test.ping", expr_form="grain")
