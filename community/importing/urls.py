from community.views.imports import urlpatterns as urlpatterns
