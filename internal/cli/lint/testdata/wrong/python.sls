#!py
def run():
    return __salt__["mine.get"]("role:db", "x", expr_form="grain")
