import subprocess
import sys


def test_playing_and_ranking_load_no_sdk_and_no_plotting_library():
    script = """
import sys, santoto as st
st.stats.leaderboard(st.run("baseline/tuned", range(2)).table)
heavy = {"openai", "anthropic", "google.genai", "xai_sdk", "matplotlib", "seaborn", "numba"}
print(heavy & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "set()", result.stderr
