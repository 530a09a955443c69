"""Why a lane is slow: a pure function of a diagnosis's saved requests. It holds no sentences."""
