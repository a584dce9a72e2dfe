"""What happens in a study: enrolment, progress, exclusion, payment and export.

A function here that changes something commits before it returns, unless it says otherwise.
"""
