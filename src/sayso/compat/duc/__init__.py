"""The reference-subset study on DUC (Shapira et al., EMNLP 2018): its files, runs and tables."""
