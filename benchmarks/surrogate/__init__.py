"""The surrogates beside the published recipe, extra trees and Cheetah itself."""

from accgui.workers import limit_threads

limit_threads()
