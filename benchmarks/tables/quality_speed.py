"""Quality speed"""

from tables import figure

TIMED = True


def section(result):
    seconds = result["cpu_seconds_a_row"]
    return [
        f"On {result['rows']} rows of the dialogue sets, with one thread and the models loaded, "
        f"`quality` takes {figure(seconds['quality'])} CPU seconds a row, and is "
        f"{figure(result['times_faster'])} times as fast as `usr`."
    ]
