"""The onboard cameras: a ray caster over the shapes that contact uses."""
