"""A worker for these tests: it runs each request as Python, and says how that went."""


def serve(channel):
    names = {"channel": channel}
    while True:
        code = channel.next_request()
        try:
            exec(code, names)
            reply = repr(names.pop("result", None))
        except BaseException as error:
            reply = f"{type(error).__name__}: {error}"
        channel.send(reply.encode())
