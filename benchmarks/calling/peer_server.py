"""The tool on a fastmcp server, for `fastmcp call`."""

import os

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

from fastmcp import FastMCP
from work import quote_order

server = FastMCP("shop", tools=[quote_order])

if __name__ == "__main__":
    server.run(show_banner=False)
