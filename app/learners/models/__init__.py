"""The built-in learners, one a file and named after it. A learner of your own has the same form."""
