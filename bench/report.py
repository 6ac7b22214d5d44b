"""Prints tables, means and verdicts."""

from statistics import geometric_mean


def print_table(title, header, rows):
    """Prints a Markdown table, with floats to two places."""
    cells = [
        [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for first, *rest in cells:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)


def print_verdict(what, value, limit):
    print(f"{what}: {value:.2f} ({'within' if value <= limit else 'OVER'} the limit of {limit})", flush=True)


def label(item):
    return item.name + (" (held out)" if item.held_out else "")


def groups(results):
    """Splits (item, figure) pairs into the figures of the tuned items and of the held-out ones."""
    for title, held_out in (("tuned", False), ("held out", True)):
        if figures := [figure for item, figure in results if item.held_out == held_out]:
            yield f"{len(figures)} {title}", figures


def print_means(what, results, limit):
    for title, figures in groups(results):
        print_verdict(f"{what}, geometric mean of {title}", geometric_mean(figures), limit)
