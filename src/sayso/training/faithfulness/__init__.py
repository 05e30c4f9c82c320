"""Training the faithfulness checker: its rows, its tagger and its calibration."""
