"""The rules that rewrite a tagged sentence. reader/question.py applies them in order."""
