"""Analyses and rehearsals in the background.

A server stores a job (`queue`) and starts a supervisor for it (`__main__`). That process starts a worker
of low priority (`worker`), and stores its progress and its files (`results`).
"""
