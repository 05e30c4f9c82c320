"""Size of the output by turns"""

from tables import figure


def section(result):
    return [
        f"With chats ten times as long ({result['design']}), `--unit turns -o` writes "
        f"{figure(result['default']['growth'])} times the bytes, and with `--compact` "
        f"{figure(result['compact']['growth'])} times."
    ]
