"""ROUGE against the Perl script"""


def section(result):
    return [
        f"`sayso rouge` and ROUGE-1.5.5.pl ran on {result['summaries']:,} seeded random summaries, "
        f"under {result['runs']} random sets of flags. Of {result['lines']:,} printed lines, "
        f"{len(result['different']) or 'none'} differ."
    ]
