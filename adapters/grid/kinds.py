"""What an element is: a home, a heat pump, a charger, and so on."""

import re

# The first pattern that is found decides. Those with ^ are the names of simbench's profiles.
_CONSUMERS = {
    "heat pump": r"^(air|soil) (semi )?(alternative|parallel)|\b(heat ?pumps?|hp|wp)\b|mepumpe",
    "charger": r"^(hls|apls)\b|\b(ev|bev|evse|wallbox|chargers?|charging)\b|lades|ladepunkt",
    "home": r"^h ?0\b|\b(homes?|houses?|households?|residential|haushalte?)\b",
    "business": r"^([gl] ?\d|bl h|wb h)\b|\b(business|commercial|industr\w+|office|shop|farm)\b"
    r"|gewerbe",
}
_GENERATORS = {"pv": r"pv|solar|photovolta", "wind": r"wind|\bwp\b"}
KINDS = ("home", "heat pump", "charger", "business", "pv", "wind", "other")


def element_kind(generates: bool, *labels: object) -> str:
    """One of `KINDS`, from the first label that says anything.

    Args:
        generates: Whether the element is a generator. "WP" is then wind power, and else a
            Wärmepumpe.
        labels: The element's profile, type and name. What is no text is passed over.

    Examples:
        >>> element_kind(False, "Soil_Alternative_2", None, "LV1.101 Load 15")
        'heat pump'
        >>> element_kind(True, None, "wye", "PV on the school")
        'pv'
    """
    patterns = _GENERATORS if generates else _CONSUMERS
    for label in labels:
        if isinstance(label, str):
            # "HP_3", "HP-3" and "HP3" all become the words "hp 3".
            words = " ".join(re.findall(r"[^\W\d_]+|\d+", label.lower()))
            for kind, pattern in patterns.items():
                if re.search(pattern, words):
                    return kind
    return "other"
