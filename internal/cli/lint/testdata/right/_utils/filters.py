from salt.utils.decorators.jinja import jinja_filter


@jinja_filter("shout")
def to_upper(text):
    return text.upper()
