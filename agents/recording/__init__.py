"""Recording a run as it learns: its curve, its policy and its closing scores."""
