"""Small jobs for worker processes."""

import os
import time

from accgui.errors import InputError


class Counter:
    def __init__(self, total):
        self.total = total

    def add(self, number):
        self.total += number
        return self.total

    def sleep(self, seconds):
        time.sleep(seconds)

    def die(self):
        os._exit(1)


def count_to(limit, progress):
    if limit < 0:
        raise InputError("the limit is negative")
    for number in range(limit):
        progress(number / limit, "counting")
        time.sleep(0.01)
