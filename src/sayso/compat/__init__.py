"""Commands and files of other projects, reproduced: Perl ROUGE, the DUC study, Q² and TRUE."""
