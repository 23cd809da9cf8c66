"""A client for Pawl: playbooks that follow what is live, and runs that are reported in the background."""

from pawl._agent import Agent, Case, Reply, agent_app, agent_server
from pawl._client import Event, Pawl, Run
from pawl._http import PawlError
from pawl._playbook import MissingVariablesError, Playbook

__all__ = [
    "Agent",
    "Case",
    "Event",
    "MissingVariablesError",
    "Pawl",
    "PawlError",
    "Playbook",
    "Reply",
    "Run",
    "agent_app",
    "agent_server",
]
