"""Remove a customer from everything that kinpath keeps."""

from kinpath.core.errors import InputError
from kinpath.core.schema import ORDER, USER
from kinpath.cypher.answers import withdraw
from kinpath.cypher.customers import delete_user, resting_on
from kinpath.cypher.facts import has_nodes
from kinpath.cypher.inbox import strike
from kinpath.cypher.lookup import find_node
from kinpath.cypher.state import new_token
from kinpath.database.workspace import Workspace
from kinpath.ingest.forgotten import disown
from kinpath.ingest.sources.shopify import pseudonym
from kinpath.stages.embed import catch_up, drop_fits
from kinpath.stages.inbox import take_in
from kinpath.stages.load import writing


def forget(space: Workspace, user: str) -> int:
    """Returns how many stored lists were withdrawn because a path of theirs rested on this user."""
    take_in(space)  # the service may have accepted events of theirs
    database = space.database
    with writing(space) as state:
        if "@" in user and not find_node(database, USER, user) and find_node(database, USER, pseudonym(user)):
            user = pseudonym(user)
        strike(database, user)
        is_there = has_nodes(database, USER) and find_node(database, USER, user)
        if not is_there and state.unfinished != "forget":
            raise InputError(f"No user has the id “{user}”.")
        is_at_home, withdrawn = space.generations.are_here(state), 0
        drop_fits(space, state)
        state.facts = new_token()
        with space.changing(state, "forget"):
            if is_there:
                withdrawn = disown(database, state, user, space.home.scratch)
                withdrawn += withdraw(database, {USER: [user]}, resting_on(database, state, user))
                delete_user(database, state, user)
            state.has_orders = has_nodes(database, ORDER)
        if is_at_home:
            catch_up(space, state)
    return withdrawn
