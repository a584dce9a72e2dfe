"""What must be mended in a design before real participants meet it."""

from .schema import PLACEHOLDER, Design


def obstacles_to_opening(design: Design) -> list[str]:
    consents = [design.under(name).consent for name in design.condition_names]
    codes = design.codes.model_dump(exclude={"unsuitable_device"} if design.enrolment.allow_phones else None)
    obstacles = []
    if any(PLACEHOLDER in consent or not consent.strip() for consent in consents):
        obstacles.append("consent is still a placeholder; give the text that your ethics board approved.")
    if PLACEHOLDER in design.contact or not design.contact.strip():
        obstacles.append("contact is still a placeholder; say whom participants can write to.")
    for ending, code in codes.items():
        if PLACEHOLDER in code:
            obstacles.append(f"codes.{ending} is still a placeholder; give the code that Prolific shows.")
        elif ending != "finished" and code.casefold() == design.codes.finished.casefold():
            obstacles.append(f"codes.{ending} is the same as codes.finished; give each ending its own code.")
    return obstacles
