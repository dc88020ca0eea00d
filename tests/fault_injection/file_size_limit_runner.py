"""Runs CLI commands under RLIMIT_FSIZE. Each stdin line is JSON: [limit, arguments]."""

import json
import resource
import sys

from tests.space_fixtures import CliRunner

if __name__ == "__main__":
    for line in sys.stdin:
        limit, command = json.loads(line)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        result = CliRunner(sys.argv[1])(*command)
        print(json.dumps([result.exit_code, result.stderr]), flush=True)
