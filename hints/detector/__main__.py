"""The detector's process."""

from hints.detector.detect import InjectionDetector
from hints.processes.serving import serve

serve(InjectionDetector().objection)
