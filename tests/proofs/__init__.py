"""Evidence for the six guarantees. `REMIT_PROOF_EFFORT=10 uv run pytest tests/proofs` is the long run."""

import os

EFFORT = int(os.environ.get("REMIT_PROOF_EFFORT", "1"))
